#!/usr/bin/env python3
"""Reads the files that `gridloom_bench --record=FILE` writes. A figure that was recorded several times gives its median."""
import argparse
import pathlib
import re
import statistics
import subprocess
import sys
from collections.abc import Collection, Iterable

ROOT = pathlib.Path(__file__).resolve().parent.parent
DEVICES = ('gpu', 'cpu')
PLAIN_GPU = 'gpu without vendor paths'  # The device of a run with GRIDLOOM_VENDOR_PATHS=0.
MAIN_JOBS = {'sum': 'sum large', 'dot': 'dot large', 'argmin': 'reduce argmin', 'saxpy': 'saxpy',
             'transpose': 'transpose square', 'gemv': 'gemv square', 'scan': 'scan', 'select': 'select',
             'histogram': 'histogram 256', 'sort': 'sort'}
# Each of the other tables takes the jobs whose names start so.
TABLES = {'vectors': ('sum', 'dot', 'histogram'), 'reductions': ('reduce',), 'lambdas': ('lambda', 'fast'),
          'staging': ('staging',), 'matrices': ('transpose', 'gemv', 'stencil'),
          'pipelines': ('assembly', 'pipeline', 'pageable'), 'devices': ('group',), 'launches': ('launch',),
          'starts': ('start',), 'loops': ('loop ',), 'fields': ('field ',), 'flow': ('flow ',),
          'programs': ('program ',), 'teams': ('team ',), 'tallies': ('tally ',),
          'products': ('matmul ', 'sparse '),
          'nas': ('nas ',), 'graphs': ('graph ',), 'transforms': ('fft ',), 'orders': ('order ',),
          'options': ('math options',), 'math': ('math ',), 'views': ('axes ', 'view ', 'element ')}
# Other uses of gridloom. Any other contender is a peer, and counts in the means.
OWN = {'into a new array', "gridloom's sum", 'kept Segments', 'a copy', 'parallel_for', 'Array', 'in series',
       'two pinned copies at once', 'the default device', 'warps', 'cp_async', 'cooperative', 'group_copy',
       'direct calls', 'fused by hand', 'if_ twin', 'plain C++', 'range and Var', 'a plain loop', 'flattened twin'}
# Peers with looser arithmetic than the job's. The tables show them, and the means leave them out.
UNLIKE = {'CUDA with fmad'}
# The Mop/s and the lines of code of NPB-GPU's kernels, in class C on an H200. docs/performance.md has the method.
NPB_GPU = {'EP': (114_900, 319), 'IS': (92_800, 846), 'CG': (212_500, 1317), 'MG': (1_137_800, 1783),
           'FT': (341_900, 1395)}
OPENCL_LIBRARIES = ('Boost.Compute', 'CLBlast')

Ratios = list[tuple[float, str]]  # Speed ratios, each with the name of its contender or job.


class Figures:
    def __init__(self, files: Iterable[pathlib.Path]) -> None:
        # (device, job) -> contender -> unit -> values. A job's first contender is gridloom's.
        self.jobs: dict[tuple[str, str], dict[str, dict[str, list[float]]]] = {}
        self.names: dict[str, str] = {}
        for file in files:
            for number, line in enumerate(file.read_text().splitlines(), 1):
                try:
                    device, job, by, unit, text = line.split('\t')
                    value = float(text)
                except ValueError:
                    sys.exit(f'{file}:{number}: this is not a line that --record writes')
                if job == 'device':
                    self.names[device] = f'{by}, {value:.0f} compute units'
                else:
                    self.jobs.setdefault((device, job), {}).setdefault(by, {}).setdefault(unit, []).append(value)

    def failures(self) -> list[str]:
        return [f'{device}: {job}: {by}' for (device, job), contenders in self.jobs.items()
                for by, units in contenders.items() if 'failed' in units]

    def value(self, device: str, job: str, by: str, unit: str) -> float:
        """0 for a figure that was not recorded."""
        return statistics.median(self.jobs.get((device, job), {}).get(by, {}).get(unit, [0.0]))

    def times(self, device: str, job: str) -> list[tuple[str, float]]:
        """Each contender's microseconds, gridloom's first."""
        return [(by, self.value(device, job, by, 'us'))
                for by, units in self.jobs.get((device, job), {}).items() if 'us' in units]

    def ratios(self, device: str, job: str) -> Ratios:
        """gridloom's speed over each other contender's, with the fastest of them first."""
        times = self.times(device, job)
        return sorted((time / times[0][1], by) for by, time in times[1:])

    def peers(self, device: str, job: str) -> Ratios:
        return [(ratio, by) for ratio, by in self.ratios(device, job) if by not in OWN | UNLIKE]

    def starting(self, starts: str | tuple[str, ...]) -> list[str]:
        return list(dict.fromkeys(job for _, job in self.jobs if job.startswith(starts)))


def ratio_text(ratio: float) -> str:
    return f'{ratio:.0f}' if ratio >= 10 else f'{ratio:.2f}' if ratio >= 0.1 else f'{ratio:.2g}'


def digits(value: float) -> str:
    return f'{value:.0f}' if value >= 100 else f'{value:.1f}' if value >= 10 else f'{value:.2f}'


def time_text(microseconds: float) -> str:
    unit, scale = ('s', 1e6) if microseconds >= 1e6 else ('ms', 1e3) if microseconds >= 1e3 else ('µs', 1)
    return f'{digits(microseconds / scale)} {unit}'


def speed_text(figures: Figures, device: str, job: str) -> str:
    times = figures.times(device, job)
    if not times:
        return ''
    by, time = times[0]
    rate = figures.value(device, job, by, 'GB/s')
    return f'{digits(rate)} GB/s' if rate and job not in ('sum 2^20', 'dot 2^20') else time_text(time)


def against(ratios: Ratios) -> str:
    return '; '.join(f'{ratio_text(ratio)} {by}' for ratio, by in ratios)


def table(header: list[str], rows: list[list[str]]) -> str:
    return '\n'.join('|' + ''.join(f' {cell} |' if cell else ' |' for cell in row)
                     for row in [header, ['---'] * len(header), *rows])


def main_table(figures: Figures) -> str:
    rows = []
    for label, job in MAIN_JOBS.items():
        row = [label]
        for device in DEVICES:
            row += [speed_text(figures, device, job), against(figures.peers(device, job)[:1])]
        for device in DEVICES:
            row.append(against([peer for peer in figures.peers(device, job) if peer[1] in OPENCL_LIBRARIES][:1]))
        rows.append(row)
    return table(['Job', 'GPU', 'Fastest peer', 'CPU', 'Fastest peer', 'OpenCL libraries, GPU', 'CPU'], rows)


def other_table(figures: Figures, jobs: Collection[str]) -> str:
    devices = [device for device in DEVICES if any((device, job) in figures.jobs for job in jobs)]
    return table(['Job'] + [cell for device in devices for cell in (device.upper(), 'Against')],
                 [[job] + [cell for device in devices
                           for cell in (speed_text(figures, device, job), against(figures.ratios(device, job)))]
                  for job in jobs])


def growth_table(figures: Figures) -> str:
    rows = []
    for device, job in figures.jobs:
        if not job.startswith('growth '):
            continue
        steps, seconds, peak = ([figures.value(device, job, size, unit) for size in ('usual', 'tenfold')]
                                for unit in ('steps', 's', 'MiB'))
        rows.append([job.removeprefix('growth '), device.upper(), f'{steps[0]:.0f}',
                     ', '.join(time_text(1e6 * each) for each in seconds), f'{seconds[1] / seconds[0]:.1f}',
                     ', '.join(f'{each:.0f}' for each in peak),
                     f"{figures.value(device, job, 'tenfold', 'MiB added late'):.1f}"])
    return table(['Load', 'Device', 'N', 'Time at N, 10 N', 'Factor', 'Peak MiB at N, 10 N', 'Added in the last quarter'],
                 rows)


def fastest_peers(figures: Figures, device: str, jobs: Collection[str]) -> Ratios:
    return sorted((figures.peers(device, job)[0][0], job) for job in jobs if figures.peers(device, job))


def mean_text(ratios: Ratios) -> str:
    return ratio_text(statistics.geometric_mean(ratio for ratio, _ in ratios))


def grid_tables(figures: Figures, devices: Iterable[str]) -> str:
    """For each device: a row for each algorithm, a column for each size, and in each cell a ratio for each type."""
    tables = []
    for device in devices:
        ratios = fastest_peers(figures, device, figures.starting('grid '))
        if not ratios:
            continue
        cells = {tuple(job.split()[1:]): ratio_text(ratio) for ratio, job in ratios}
        jobs = [job.split() for job in figures.starting('grid ') if (device, job) in figures.jobs]
        sizes, algorithms, types = (list(dict.fromkeys(words[place] for words in jobs)) for place in (1, 2, 3))
        rows = [[name] + [', '.join(cells.get((size, name, kind), '-') for kind in types) for size in sizes]
                for name in algorithms]
        tables.append(f'{table([device[:3].upper() + device[3:], *sizes], rows)}\n\nThe geometric mean is {mean_text(ratios)}, '
                      f'and {sum(ratio < 0.8 for ratio, _ in ratios)} of {len(ratios)} cells are under 0.8.')
    return '\n\n'.join(tables)


def math_table(figures: Figures, jobs: Collection[str]) -> str:
    """A row for each function, and in each cell a ratio for float and one for double."""
    columns = {'GPU, over CUDA': ('gpu', 'CUDA'), 'CPU, over glibc': ('cpu', 'C library'), 'CPU, over SLEEF': ('cpu', 'SLEEF')}

    def ratio(device: str, peer: str, job: str) -> str:
        return next((ratio_text(each) for each, by in figures.ratios(device, job) if by == peer), '-')

    return table(['Function', *columns],
                 [[f'`{name}`'] + [' / '.join(ratio(device, peer, f'math {name} {kind}') for kind in ('float', 'double'))
                                   for device, peer in columns.values()]
                  for name in dict.fromkeys(job.split()[1] for job in jobs)])


def npb_gpu_table(figures: Figures) -> str:
    ratios = [(figures.value('gpu', f'nas C {kernel}', 'gridloom', 'Mop/s') / rate, kernel)
              for kernel, (rate, _) in NPB_GPU.items()]
    rows = [[kernel, f'{NPB_GPU[kernel][0]:,}', ratio_text(ratio), str(NPB_GPU[kernel][1])] for ratio, kernel in ratios]
    return (table(['Class C', 'NPB-GPU, Mop/s', "gridloom's speed over that", "NPB-GPU's lines of code"], rows) +
            f'\n\nThe geometric mean is {mean_text(ratios)}, and {mean_text([each for each in ratios if each[1] != "FT"])} without FT.')


def means_table(figures: Figures) -> str:
    rows = []
    for device in DEVICES:
        for label, jobs in (('The main jobs', MAIN_JOBS.values()), ('Every job with a peer', figures.starting(''))):
            ratios = fastest_peers(figures, device, jobs)
            rows.append([label, device.upper(), str(len(ratios)), mean_text(ratios),
                         ratio_text(statistics.median(ratio for ratio, _ in ratios)),
                         str(sum(ratio < 0.97 for ratio, _ in ratios)), f'{ratio_text(ratios[0][0])} {ratios[0][1]}'])
    return table(['Over the fastest peer', 'Device', 'Jobs', 'Geometric mean', 'Median', 'Below 0.97', 'Worst'], rows)


def headline(figures: Figures) -> str:
    main, every = ([mean_text(fastest_peers(figures, device, jobs)) for device in DEVICES]
                   for jobs in (MAIN_JOBS.values(), figures.starting('')))
    return (f"On {figures.names['gpu'].split(',')[0]}, a sum runs at {speed_text(figures, 'gpu', MAIN_JOBS['sum'])}. "
            f'The ten main jobs, on large arrays, have a geometric mean of {main[0]} of their peers on the GPU, and {main[1]} on the CPU.\n'
            f'Over every job with a peer, launches and starts included, that is {every[0]} and {every[1]}.')


def blocks(figures: Figures) -> dict[str, str]:
    """The text for each marked place in the manual."""
    if figures.failures():
        sys.exit('These failed, so nothing is published:\n' + '\n'.join(figures.failures()))
    missing = [f'{device}: {job}' for device in DEVICES for job in MAIN_JOBS.values() if not figures.peers(device, job)]
    if missing:
        sys.exit('These main jobs were not measured beside a peer:\n' + '\n'.join(missing))
    made = {'headline': headline(figures), 'main': main_table(figures), 'means': means_table(figures),
            'machine': '\n'.join(f'- **{device.upper()}:** {figures.names[device]}.' for device in DEVICES)}
    left = [job for job in figures.starting('') if job not in MAIN_JOBS.values() and not job.startswith(('growth ', 'grid '))]
    for name, starts in TABLES.items():
        if jobs := [job for job in left if job.startswith(starts)]:
            made[name] = (math_table if name == 'math' else other_table)(figures, jobs)
        left = [job for job in left if job not in jobs]
    if left:
        sys.exit('No table takes these jobs: ' + '; '.join(left))
    if figures.starting('growth '):
        made['growth'] = growth_table(figures)
    if figures.starting('grid '):
        made['grid'] = grid_tables(figures, DEVICES)
    if PLAIN_GPU in figures.names:
        made['plain_grid'] = grid_tables(figures, [PLAIN_GPU])
    if 'H200' in figures.names['gpu'] and all(('gpu', f'nas C {kernel}') in figures.jobs for kernel in NPB_GPU):
        made['npb_gpu'] = npb_gpu_table(figures)
    return made


def publish(figures: Figures) -> None:
    made = blocks(figures)

    def fill(place: re.Match[str]) -> str:
        if place[1] not in made:
            print(f'Not measured, and left as it is: {place[1]}', file=sys.stderr)
            return place[0]
        return f'<!-- figures: {place[1]} -->\n{made[place[1]]}\n\n<!-- end -->'

    for page in (ROOT / 'README.md', ROOT / 'docs/performance.md', ROOT / 'docs/math.md'):
        page.write_text(re.sub(r'<!-- figures: (\w+) -->.*?<!-- end -->', fill, page.read_text(), flags=re.DOTALL))
    (ROOT / 'docs/speed.svg').write_bytes(subprocess.check_output(ROOT / 'benchmarks/chart.sh'))
    print(made['means'])


def compare(old: Figures, new: Figures) -> bool:
    """Prints gridloom's new speed over its old, with the worst last. True if nothing failed or lost over 3%."""
    rows = []
    for device, job in dict.fromkeys([*old.jobs, *new.jobs]):
        before, after = dict(old.times(device, job)), dict(new.times(device, job))
        for place, by in enumerate(before or after):
            name = f'{device}: {job}' + (f' ({by})' if place else '')
            if place and by not in OWN:
                continue
            if by in before and by in after:
                rows.append((before[by] / after[by], name, before[by], after[by]))
            else:
                print(f"Only in the {'old' if by in before else 'new'} figures: {name}")
    for ratio, name, then, now in sorted(rows, reverse=True):
        print(f"{name:<64} {time_text(then):>9} {time_text(now):>9} {ratio:6.3f}{' SLOWER' if ratio < 0.97 else ''}")
    for label, figures in (('old', old), ('new', new)):
        for failure in figures.failures():
            print(f'Failed in the {label} figures: {failure}')
    if not rows:
        sys.exit('The files have no job in common')
    losses = sum(row[0] < 0.97 for row in rows)
    print(f'{len(rows)} figures; geometric mean {statistics.geometric_mean(row[0] for row in rows):.3f}; '
          f'{losses} lose more than 3%')
    return losses == 0 and not new.failures()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest='command', required=True)
    commands.add_parser('publish', help="rewrite the manual's tables, means and chart, from a GPU's run and a CPU's") \
        .add_argument('file', nargs='+', type=pathlib.Path)
    two = commands.add_parser('compare', help='compare two builds, and fail if a job loses more than 3%%')
    two.add_argument('old', type=pathlib.Path)
    two.add_argument('new', type=pathlib.Path)
    arguments = parser.parse_args()
    try:
        if arguments.command == 'publish':
            publish(Figures(arguments.file))
        elif not compare(Figures([arguments.old]), Figures([arguments.new])):
            sys.exit(1)
    except OSError as error:
        sys.exit(str(error))


if __name__ == '__main__':
    main()
