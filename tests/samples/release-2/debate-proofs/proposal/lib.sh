add() { echo $(($1 + $2)); }
negate() { echo $((1 - $1)); }
double() { echo $(($1 * 2)); }
