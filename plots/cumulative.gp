# Cumulative distributions. Earlier ones are wider, so that one shows behind another just like it.
widening(i) = 1 + (series_count - i) * (series_count > 4 ? 1.8 / (series_count - 1) : 0.6)
plot for [i = 1:series_count] data index i - 1 using (on_x($1)):2 with lines \
         linewidth 0.8 * widening(i) * line_width linecolor rgb series_colour[i] dashtype series_dash[i]
