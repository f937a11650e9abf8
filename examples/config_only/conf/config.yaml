defaults:
  - database: sqlite
  - _self_

name: shop
port: 8080
