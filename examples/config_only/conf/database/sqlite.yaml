url: sqlite:///${name}.db
