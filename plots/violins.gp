# Violins, upright or in rows. Inside each: a line from the 5th to the 95th percentile, a bar over
# the middle half, and a dot at the median. Each series has a block of outlines and one of these.
at_x(place, value) = row_count ? on_x(value) : place
at_y(place, value) = row_count ? place : on_y(value)
span_x(from, to) = at_x(0, column(to)) - at_x(0, column(from))
span_y(from, to) = at_y(0, column(to)) - at_y(0, column(from))
plot for [i = 1:series_count] data index 2 * i - 2 using (at_x($1, $2)):(at_y($1, $2)) \
         with filledcurves closed fillstyle transparent solid 0.7 border \
         linewidth 0.9 linecolor rgb series_colour[i], \
     for [i = 1:series_count] data index 2 * i - 1 \
         using (at_x($1, $2)):(at_y($1, $2)):(span_x(2, 6)):(span_y(2, 6)) \
         with vectors nohead linewidth 0.9 * core linecolor rgb ink, \
     for [i = 1:series_count] data index 2 * i - 1 \
         using (at_x($1, $3)):(at_y($1, $3)):(span_x(3, 5)):(span_y(3, 5)) \
         with vectors nohead linewidth 4 * core linecolor rgb ink, \
     for [i = 1:series_count] data index 2 * i - 1 using (at_x($1, $4)):(at_y($1, $4)) \
         with points pointtype 7 pointsize 0.62 * core linecolor rgb ink, \
     for [i = 1:series_count] data index 2 * i - 1 using (at_x($1, $4)):(at_y($1, $4)) \
         with points pointtype 7 pointsize 0.38 * core linecolor rgb "white"
