# Points. A series without a marker is a reference, and is drawn as a line.
plot for [i = 1:series_count] data index i - 1 using (on_x($1)):(on_y($2)) with linespoints \
         linetype (series_marker[i] > 0 ? -2 : 1) dashtype series_dash[i] \
         pointtype series_marker[i] pointsize crowding * marker_size \
         linecolor rgb series_colour[i]
