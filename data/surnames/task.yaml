template: "{context}\nFull name: {input}"
metric: token_f1
max_new_tokens: 4
first_line: true
