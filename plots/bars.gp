# Bars in rows, with their intervals.
bar_base = x_zero == 0 ? 0 : x_low
set arrow from first bar_base, graph 0 to first bar_base, graph 1 nohead front \
    linewidth 0.8 linecolor rgb axis_colour
# With many bars to a row, lines show which name a bar belongs to.
do for [i = 1:divided_rows - 1] {
    set arrow from screen across(12), first i - 0.5 to graph 1, first i - 0.5 nohead back \
        linewidth 0.7 linecolor rgb grid_colour
}
bound(n) = on_x(valid(n) ? column(n) : column(2))
plot for [i = 1:series_count] data index i - 1 \
         using (on_x($2)):1:(bar_base):(on_x($2)):3:4 with boxxyerror \
         fillstyle solid noborder linecolor rgb series_colour[i], \
     for [i = 1:(has_intervals ? series_count : 0)] data index i - 1 \
         using (bound(5)):(($3 + $4) / 2):(bound(6) - bound(5)):(0) with vectors nohead \
         linewidth 1.1 linecolor rgb ink
