# Histograms: a few overlaid, or many in a row each, scaled to their own peaks.
level(i) = row_count ? i - 0.55 - 0.85 * column(3) : column(2)
opacity = series_count == 1 || row_count ? 0.75 : 0.25
plot for [i = 1:series_count] data index i - 1 using 1:(level(i)) with filledcurves closed \
         fillstyle transparent solid opacity noborder linecolor rgb series_colour[i], \
     for [i = 1:series_count] data index i - 1 using 1:(level(i)) with lines \
         linewidth 1.1 linecolor rgb series_colour[i]
