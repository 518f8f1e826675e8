# The style that all figures share. Lengths are in points.
set encoding utf8

typeface = "sans-serif"
text_size = 10
small_size = 8.5
heading_size = 12.5

ink = 0x222222
soft_ink = 0x5A5F66
axis_colour = 0x8C9199
grid_colour = 0xE4E6EA
neutral_colour = 0xC4C8CE
line_width = 1.6
marker_size = 0.75

# Runs take Okabe and Ito's colours, with wine and charcoal for their yellow and black. Parts of a
# whole take ones after Paul Tol's muted scheme. Both are designed for colour-blind readers.
array run_colours[8] = [0x0072B2, 0xE69F00, 0x009E73, 0xD55E00, \
                        0x56B4E9, 0xCC79A7, 0x882255, 0x4D4D4D]
array part_colours[8] = [0x3F4A9C, 0xCC6677, 0x44AA99, 0xD6BE5A, \
                         0x88CCEE, 0x117733, 0xAA4499, 0x999933]
heat_colours = "(0 '#F7FBE8', 1 '#C7E9B4', 2 '#7FCDBB', 3 '#2C9CC3', 4 '#225EA8', 5 '#14225F')"
signed_heat_colours = "(0 '#1B5A9C', 1 '#92C5DE', 2 '#F7F7F7', 3 '#F4A582', 4 '#A5172A')"

# Each further eight are the same hues, lighter (above 0) or darker, with other markers and dashes.
array shades[8] = [0, 0.45, -0.4, 0.23, -0.2, 0.62, -0.55, 0.11]
array markers[5] = [7, 5, 9, 13, 11]
channel(colour, shift) = (colour >> shift) & 255
toward(level, shade) = int(shade > 0 ? level + (255 - level) * shade : level * (1 + shade))
shaded(colour, shade) = sum [byte = 0:2] toward(channel(colour, 8 * byte), shade) << 8 * byte
run_colour(n) = int(shaded(run_colours[n % 8 + 1], shades[n / 8 % 8 + 1]))
part_colour(n) = int(shaded(part_colours[n % 8 + 1], shades[n / 8 % 8 + 1]))
marker(n) = markers[n % 5 + 1]
ink_on(colour) = 3 * channel(colour, 16) + 6 * channel(colour, 8) + channel(colour, 0) > 1300 \
                 ? ink : 0xFFFFFF
set dashtype 2 (5, 4)
set dashtype 3 (2, 3)
set dashtype 4 (9, 3, 2, 3)
dash(n) = n % 4 + 1

sized(size) = sprintf("%s,%g", typeface, size)
small = sized(small_size)
across(points) = 1.0 * points / page_width
upward(points) = 1.0 * points / page_height
below_top(points) = 1 - upward(points)
