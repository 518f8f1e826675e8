# Cumulative distributions.
plot for [i = 1:series_count] data index i - 1 using (on_x($1)):2 with lines \
         linewidth line_width linecolor rgb series_colour[i] dashtype series_dash[i]
