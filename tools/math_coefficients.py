#!/usr/bin/env python3
"""Derives the constants and polynomials of gridloom's math functions, and prints kernels_cl/math/coefficients.cl.

It needs mpmath (Debian: python3-mpmath), and takes a few seconds.
"""
from dataclasses import dataclass
from typing import Any, Callable

from mpmath import mp  # type: ignore

mp.prec = 320
Real = Any  # mpmath's numbers have no type stubs.
Function = Callable[[Real], Real]
FLOAT, DOUBLE = 24, 53  # Significant bits.


@dataclass(frozen=True)
class Series:
    """A polynomial p that makes weight(x) * (p(x) - target(x)) small on [low, high]."""

    name: str
    meaning: str
    target: Function
    weight: Function
    low: Real
    high: Real | tuple[Real, Real]  # One for both types, or float's and double's.
    terms: tuple[int, int]
    pairs: int = 0  # So many of the first coefficients get twice the precision, and become constants.


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def parts(value: Real, bits: int, count: int) -> list[Real]:
    """Numbers whose sum is the value, each rounded from what the earlier ones leave."""
    found: list[Real] = []
    for _ in range(count):
        found.append(rounded(value - sum(found), bits))
    return found


def literal(value: Real, bits: int) -> str:
    mantissa, exponent = float(value).hex().split("p")
    return f"{mantissa.rstrip('0').rstrip('.')}p{int(exponent)}{'f' if bits == FLOAT else ''}"


def fit(series: Series, bits: int) -> tuple[list[Real], Real]:
    """The coefficients from the constant one up, and the largest weighted error.

    Lawson's iteration reweights a least-squares fit until it is nearly minimax. The coefficients are then rounded one
    at a time, and the later ones fitted again to make up for it.
    """
    count = series.terms[bits == DOUBLE]
    high = series.high[bits == DOUBLE] if isinstance(series.high, tuple) else series.high
    size = 8 * count + 40  # It is even, which keeps the nodes off the middle, where a target may be 0 / 0.
    nodes = [series.low + (high - series.low) * mp.sin(mp.pi * (k + 0.5) / (2 * size)) ** 2 for k in range(size)]
    targets = [series.target(x) for x in nodes]
    weights = [abs(series.weight(x)) for x in nodes]
    powers = [[x**k for x in nodes] for k in range(2 * count - 1)]
    emphasis = [mp.one] * size

    def solve(fixed: list[Real]) -> list[Real]:
        squares = [e * w * w for e, w in zip(emphasis, weights)]
        moments = [mp.fdot(squares, row) for row in powers]
        weighted = [s * t for s, t in zip(squares, targets)]
        free = range(len(fixed), count)
        right = [mp.fdot(weighted, powers[i]) - mp.fdot(fixed, moments[i:]) for i in free]
        with mp.workprec(2 * mp.prec):
            return fixed + list(mp.lu_solve(mp.matrix([[moments[i + j] for j in free] for i in free]), right))

    def errors(coefficients: list[Real]) -> list[Real]:
        return [w * abs(mp.polyval(coefficients[::-1], x) - t) for x, t, w in zip(nodes, targets, weights)]

    for _ in range(12):
        emphasis = [e * error for e, error in zip(emphasis, errors(solve([])))]
        largest = max(emphasis)
        emphasis = [e / largest + 1e-6 for e in emphasis]
    chosen: list[Real] = []
    for k in range(count):
        chosen.append(sum(parts(solve(chosen)[k], bits, 2 if k < series.pairs else 1)))
    return chosen, max(errors(chosen))


def evaluation(table: str, count: int) -> list[str]:
    """Horner's rule. A long polynomial's higher terms form two chains in x^2, which a processor overlaps."""
    terms = [f"TERM({table}, {k})" for k in range(count)]

    def chain(name: str, x: str, some: list[str]) -> list[str]:
        return [f"real {name} = {some[-1]};"] + [f"{name} = fused({name}, {x}, {c});" for c in some[-2::-1]]

    if count <= 10:
        return chain("sum", "x", terms) + ["return sum;"]
    lines = ["const real square = x * x;"] + chain("even", "square", terms[2::2]) + chain("odd", "square", terms[3::2])
    return lines + [f"return fused(fused(fused(odd, x, even), x, {terms[1]}), x, {terms[0]});"]


def rows(numbers: list[str], in_row: int) -> list[str]:
    return [" ".join(number + "," for number in numbers[k:k + in_row]) for k in range(0, len(numbers), in_row)]


def constant(name: str, for_float: Real, for_double: Real, count: int) -> list[str]:
    pieces = zip(("", "_LOW", "_LOWER"), parts(for_float, FLOAT, count), parts(for_double, DOUBLE, count))
    return [f"#define {name}{end} BY_TYPE({literal(f, FLOAT)}, {literal(d, DOUBLE)})" for end, f, d in pieces]


def by_type(for_float: list[str], for_double: list[str]) -> list[str]:
    doubles, floats = ([f"  {line}" for line in lines] for lines in (for_double, for_float))
    return ["#if DOUBLE", *doubles, "#else", *floats, "#endif"]


def definition(series: Series) -> list[str]:
    (floats, float_error), (doubles, double_error) = fit(series, FLOAT), fit(series, DOUBLE)
    lines = [f"// {series.meaning}", f"// Weighted errors: 2^{float(mp.log(float_error, 2)):.1f} for float, and "
             f"2^{float(mp.log(double_error, 2)):.1f} for double."]
    if series.pairs:
        lines.append("// The constants are its first coefficients, and the function has the rest.")
    for k in range(series.pairs):
        lines += constant(f"{series.name.upper()}_{k}", floats[k], doubles[k], 2)
    floats, doubles, table = floats[series.pairs:], doubles[series.pairs:], f"{series.name}_terms"
    numbers = by_type(rows([literal(c, FLOAT) for c in floats], 6), rows([literal(c, DOUBLE) for c in doubles], 4))
    body = by_type(evaluation(table, len(floats)), evaluation(table, len(doubles)))
    lines += [f"TABLE scalar {table}[] = {{", *numbers, "};"]
    return lines + [f"INLINE real {series.name}_series(real x) {{", *body, "}"]


def two_over_pi() -> list[str]:
    def words(width: int, count: int, in_row: int) -> list[str]:
        with mp.workprec(width * (count + 1)):
            bits = int(mp.floor(mp.ldexp(2 / mp.pi, width * (count - 1))))
        return rows([f"0x{bits >> width * k & (1 << width) - 1:0{width // 4}x}u" for k in reversed(range(count))], in_row)

    return ["// A word of zeros, and then as many bits of 2 / pi as the largest exponent needs.",
            "TABLE unit two_over_pi[] = {", *by_type(words(32, 8, 8), words(64, 20, 5)), "};"]


def of_root(function: Function) -> Function:
    """The same, as a function of its operand's square."""
    return lambda z: function(mp.sqrt(z))


def scaled_erfc(a: Real) -> Real:
    return mp.exp(a * a) * mp.erfc(a)


def erfc_target(t: Real) -> Real:
    return scaled_erfc(4 / (1 - t) - 2) / (1 - t)


def stirling_target(inverse: Real) -> Real:
    x = 1 / inverse
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


# A rounded quotient may choose the neighbouring multiple, so a reduced operand can be a little over its ideal bound.
EXP_REST = mp.ln2 / 2 + 1e-4
ANGLE_REST = mp.pi / 4 + 0.006, mp.pi / 4 + 0.0002
ANGLE_SQUARE = ANGLE_REST[0] ** 2, ANGLE_REST[1] ** 2
ERF_SWITCH = TANH_SWITCH = mp.mpf(15) / 16  # Where each changes its formula.

CONSTANTS = [
    ("LN2", mp.ln2, 2), ("LOG2_E", 1 / mp.ln2, 2), ("LOG10_E", 1 / mp.ln10, 2), ("LOG10_2", mp.log10(2), 2),
    ("HALF_PI", mp.pi / 2, 3), ("TWO_OVER_PI", 2 / mp.pi, 1), ("THIRD", mp.one / 3, 1),
    ("STIRLING", (mp.log(2 * mp.pi) - 1) / 2, 2), ("ERF_SWITCH", ERF_SWITCH, 1),
    ("TANH_SWITCH", TANH_SWITCH, 1),
]

# Most weights turn the polynomial's error into the relative error of the function that uses it.
SERIES = [
    Series("exp", "(e^x - 1 - x) / x^2.", lambda x: (mp.expm1(x) - x) / x**2, lambda x: x**2 / mp.exp(x),
           -EXP_REST, EXP_REST, (5, 10)),
    Series("exp2", "(2^x - 1) / x.", lambda x: (2**x - 1) / x, lambda x: x / 2**x, -0.5, 0.5, (6, 11)),
    Series("expm1", "(e^x - 1 - x - x^2 / 2) / x^3.", lambda x: (mp.expm1(x) - x - x**2 / 2) / x**3,
           lambda x: x**3 / mp.expm1(x), -EXP_REST, EXP_REST, (5, 10)),
    Series("sinh", "(sinh(r) - r) / r^3, where x is r^2.", of_root(lambda r: (mp.sinh(r) - r) / r**3), lambda z: z,
           0, EXP_REST**2, (3, 5)),
    Series("cosh", "(cosh(r) - 1) / r^2, where x is r^2.", of_root(lambda r: (mp.cosh(r) - 1) / r**2), lambda z: z,
           0, EXP_REST**2, (3, 6)),
    Series("tanh_near", "(tanh(a) - a) / a^3, where x is a^2.", of_root(lambda a: (mp.tanh(a) - a) / a**3),
           of_root(lambda a: a**3 / mp.tanh(a)), 0, TANH_SWITCH**2, (7, 15)),
    Series("tanh_far", "-2 / (1 + x).", lambda x: -2 / (1 + x), lambda x: x, 0, mp.exp(-2 * TANH_SWITCH), (6, 12)),
    Series("log", "(log(1 + x) - x + x^2 / 2) / x^3.", lambda x: (mp.log1p(x) - x + x**2 / 2) / x**3,
           lambda x: x**3 / mp.log1p(x), -85 / 256, 86 / 256, (8, 20)),
    Series("precise_log", "(2 atanh(s / 2) - s) / s^3, where x is s^2.",
           of_root(lambda s: (2 * mp.atanh(s / 2) - s) / s**3), lambda z: z, 0, 0.3433**2, (4, 8), pairs=1),
    Series("rsqrt", "1 / sqrt(x).", lambda x: 1 / mp.sqrt(x), mp.sqrt, 1, mp.mpf(32) / 27, (2, 2)),
    Series("sin", "(sin(r) - r) / r^3, where x is r^2.", of_root(lambda r: (mp.sin(r) - r) / r**3),
           of_root(lambda r: r**3 / mp.sin(r)), 0, ANGLE_SQUARE, (3, 6)),
    Series("cos", "(cos(r) - 1 + r^2 / 2) / r^4, where x is r^2.", of_root(lambda r: (mp.cos(r) - 1 + r**2 / 2) / r**4),
           of_root(lambda r: r**4 / mp.cos(r)), 0, ANGLE_SQUARE, (3, 6)),
    Series("asin", "(asin(s) - s) / s^3, where x is s^2.", of_root(lambda s: (mp.asin(s) - s) / s**3), lambda z: z,
           0, 0.25, (5, 12)),
    Series("atan", "(atan(t) - t) / t^3, where x is t^2.", of_root(lambda t: (mp.atan(t) - t) / t**3), lambda z: z,
           0, 0.25, (5, 12)),
    Series("erf_near", "erf(a) / a - 1, where x is a^2.", of_root(lambda a: mp.erf(a) / a - 1),
           of_root(lambda a: a / mp.erf(a)), 0, ERF_SWITCH**2, (7, 13)),
    Series("erf_far", "log(erfc(a)) + a^2, where x is a - 1.", lambda x: mp.log(scaled_erfc(1 + x)),
           lambda x: mp.erfc(1 + x), ERF_SWITCH - 1, (3, 5), (7, 19)),
    Series("erfc", "e^(a^2) erfc(a) / v, where v is 4 / (a + 2), and x is 1 - v.", erfc_target,
           lambda t: 1 / erfc_target(t), -1, (1 - 4 / 12.125, 1 - 4 / 29.25), (12, 27), pairs=2),
    Series("lgamma", "log(gamma(2 + x)) / x.", lambda x: mp.loggamma(2 + x) / x, lambda x: 4, -0.5, 0.5, (11, 20),
           pairs=3),
    Series("stirling", "a (log(gamma(a)) - (a - 1/2) log(a) + a - log(2 pi) / 2), where x is 1 / a^2.",
           of_root(stirling_target), mp.sqrt, 0, 1 / 64, (3, 7)),
    Series("sinpi", "(sin(pi f) / (pi f) - 1) / f^2, where x is f^2.", of_root(lambda f: (mp.sincpi(f) - 1) / f**2),
           of_root(lambda f: f**2 / mp.sincpi(f)), 0, 0.25, (5, 9), pairs=2),
]


def main() -> None:
    paragraphs = [
        ["// The math functions' constants and polynomials. tools/math_coefficients.py writes this file.",
         "// clang-format off"],
        ["// A name that ends in _LOW or _LOWER holds what the one before it leaves out."]
        + [line for name, value, count in CONSTANTS for line in constant(name, +value, +value, count)],
        two_over_pi(),
        *map(definition, SERIES),
    ]
    print("\n\n".join("\n".join(lines) for lines in paragraphs))


if __name__ == "__main__":
    main()
