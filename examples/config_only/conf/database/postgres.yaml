url: postgres://localhost/${name}
connections: 8
