# The same again in the other formats.
do for [i = 2:words(formats)] {
    eval begin(word(formats, i))
    replot
}
set terminal unknown
unset output
