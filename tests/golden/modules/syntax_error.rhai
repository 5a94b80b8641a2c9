fn half(number) { number / }
