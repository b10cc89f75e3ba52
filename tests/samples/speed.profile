# A quarter is taken, then half.
0 0.75
3600 0.5
LOOPAFTER 1800
