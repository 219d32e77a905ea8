#!/usr/bin/env bash
# Prints the README's chart, from the table of the main jobs in docs/performance.md.
set -euo pipefail
LC_ALL=C awk -F ' *[|] *' '
  function bar(ratio, left, top, colour,   width) {
    sub(/ .*/, "", ratio)
    if (ratio + 0 == 0) return
    width = (ratio > 1.5 ? 1.5 : ratio) * 160
    printf "<rect x=\"%d\" y=\"%d\" width=\"%.0f\" height=\"14\" fill=\"%s\"/>", left, top, width, colour
    printf "<text x=\"%.0f\" y=\"%d\">%s</text>\n", left + (width > 160 ? width : 160) + 5, top + 12, ratio
  }
  /^[|] `?[a-z]/ && inside { gsub(/`/, "", $2); job[++jobs] = $2; gpu[jobs] = $4; cpu[jobs] = $6 }
  /^<!--/ { inside = /figures: main/ }
  END {
    height = 22 * jobs + 56
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"720\" height=\"%d\" font-family=\"sans-serif\" font-size=\"13\">\n", height
    print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
    print "<text x=\"120\" y=\"20\">GPU, over the fastest peer</text><text x=\"420\" y=\"20\">CPU, over the fastest peer</text>"
    for (k = 1; k <= jobs; ++k) {
      printf "<text x=\"112\" y=\"%d\" text-anchor=\"end\">%s</text>\n", 22 * k + 22, job[k]
      bar(gpu[k], 120, 22 * k + 10, "#2a7f62")
      bar(cpu[k], 420, 22 * k + 10, "#3b6ea8")
    }
    for (x = 280; x < 720; x += 300) {
      printf "<path d=\"M%d 27V%d\" stroke=\"black\" stroke-dasharray=\"3\"/>", x, height - 22
      printf "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">the same speed; bars end at 1.5</text>\n", x, height - 7
    }
    print "</svg>"
  }' "$(dirname "$0")/../docs/performance.md"
