# A heat map. A cell's shade runs from 0 to 1 along the colour bar; one without a value stays blank.
unset grid
set border 15 front
eval "set palette defined " . (is_signed ? signed_heat_colours : heat_colours)
set palette maxcolors 64
set cbrange [0:1]
set cbtics scale 0 offset -0.4, 0 textcolor rgb soft_ink
set colorbox vertical user noborder \
    origin screen 1 - across(margin_right - 12), screen upward(margin_bottom) \
    size screen across(10), screen 1 - upward(margin_top + margin_bottom)
set label shade_title at screen 1 - across(14), graph 0.5 center rotate by 90 textcolor rgb ink
plot data using 1:2:(0.5 - cell_gap_x):(0.5 - cell_gap_y):4 with boxxyerror \
         fillstyle solid noborder linecolor palette
