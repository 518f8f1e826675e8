# Parts stacked in rows: those above zero to the right, and those below it to the left.
set arrow from first 0, graph 0 to first 0, graph 1 nohead front \
    linewidth 0.8 linecolor rgb axis_colour
plot for [i = 1:series_count] data index i - 1 \
         using 3:1:3:($3 + $2):($1 - thickness / 2):($1 + thickness / 2) with boxxyerror \
         fillstyle solid noborder linecolor rgb series_colour[i]
