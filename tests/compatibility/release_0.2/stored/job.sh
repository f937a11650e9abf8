[ "$1" != "$4" ] || exit 1
{ echo step,loss; seq -f "%g,$1" 8; } >"$LADON_OUTPUT_DIR/rows"
head -n 6 "$LADON_OUTPUT_DIR/rows" >"$LADON_OUTPUT_DIR/metrics.csv"
if [ -e slow ] && [ "${1%.*}" -ge 8 ]; then sleep 60; fi
mv "$LADON_OUTPUT_DIR/rows" "$LADON_OUTPUT_DIR/metrics.csv"
echo "{\"loss\": $1, \"lr\": $2, \"noisy\": $3}" >"$LADON_OUTPUT_DIR/metrics.json"
