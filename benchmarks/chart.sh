#!/usr/bin/env bash
# Prints the README's chart, from the tables of docs/performance.md. Each dot is a job, against its fastest peer.
set -euo pipefail
LC_ALL=C awk -F ' *[|] *' '
  # The least ratio in a cell such as "0.97 CUDA; 4.1 direct calls", but for those to other uses of gridloom.
  function against_peer(cell,   parts, count, k) {
    count = split(cell, parts, "; ")
    for (k = 1; k <= count; ++k) if (parts[k] !~ /fmad|direct calls|fused by hand|a copy/) return parts[k] + 0
    return 0
  }
  function add(row, panel, ratio) { if (ratio > 0) dots[row, panel, ++dot_count[row, panel]] = ratio }
  function place(panel, ratio) { return 220 + 330 * panel + 52 * log(8 * ratio) / log(2.5) }

  BEGIN {
    rows = split("NAS kernels|Other whole programs|Plain loops|Group loops|Large sums, scans, sorts|Algorithms at all sizes", title, "|")
    row_of["nas"] = row_of["npb_gpu"] = 1; row_of["programs"] = row_of["graphs"] = 2; row_of["loops"] = row_of["fields"] = 3
    row_of["teams"] = 4; row_of["main"] = 5; row_of["grid"] = 6
  }
  /^<!--/ { split($0, words, " "); table = words[3]; line = 0; next }
  !(table in row_of) || !/^[|]/ { next }
  ++line == 1 { first_panel = $3 == "CPU" }
  line <= 2 || (table == "graphs" && $2 !~ /CG|multigrid/) { next }
  table == "npb_gpu" { add(row_of[table], 0, $4); next }
  table == "grid" {
    if ($3 == "---" || $2 == "CPU") next
    for (k = 3; k < NF; ++k) for (j = split($k, ratios, ", "); j > 0; --j) add(6, first_panel || line > 10, ratios[j] + 0)
    next
  }
  { add(row_of[table], first_panel, against_peer($4)); add(row_of[table], 1, against_peer($6)) }

  END {
    bottom = 30 * rows + 36
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"860\" height=\"%d\" font-family=\"sans-serif\" font-size=\"13\">\n", bottom + 44
    print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
    for (row = 1; row <= rows; ++row) printf "<text x=\"190\" y=\"%d\" text-anchor=\"end\">%s</text>\n", 30 * row + 24, title[row]
    for (panel = 0; panel < 2; ++panel) {
      printf "<text x=\"%.0f\" y=\"20\" text-anchor=\"middle\" font-weight=\"bold\">%s</text>\n", place(panel, 1),
        panel ? "16 cores, over OpenMP and others" : "H200, over CUDA and its libraries"
      for (tick = 0.125; tick <= 8; tick *= 2) {
        printf "<path d=\"M%.0f 32V%d\" stroke=\"%s\"/>", place(panel, tick), bottom, tick == 1 ? "black" : "#ddd"
        printf "<text x=\"%.0f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n", place(panel, tick), bottom + 15, tick < 1 ? "1/" 1 / tick : tick
      }
      for (row = 1; row <= rows; ++row) {
        logs = 0
        for (k = 1; k <= dot_count[row, panel]; ++k) {
          ratio = dots[row, panel, k]
          logs += log(ratio)
          printf "<circle cx=\"%.0f\" cy=\"%d\" r=\"3.5\" fill=\"%s\" fill-opacity=\"0.6\"/>\n",
            place(panel, ratio < 0.1 ? 0.1 : ratio > 12 ? 12 : ratio), 30 * row + 14 + k * 7 % 13, ratio < 0.95 ? "#c0392b" : "#2a7f62"
        }
        if (k > 1) printf "<text x=\"%.0f\" y=\"%d\" font-weight=\"bold\">%.2f</text>\n", place(panel, 14), 30 * row + 24, exp(logs / (k - 1))
        else printf "<text x=\"%.0f\" y=\"%d\" fill=\"#666\">see the tables</text>\n", place(panel, 1.1), 30 * row + 24
      }
    }
    printf "<text x=\"430\" y=\"%d\" text-anchor=\"middle\">A dot is a job, and is red below 0.95. Right is faster. The numbers are geometric means.</text>\n", bottom + 36
    print "</svg>"
  }' "$(dirname "$0")/../docs/performance.md"
