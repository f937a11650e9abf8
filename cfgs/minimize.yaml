# Tries an evolution algorithm on a function whose minimum is known:
#   ladon -cn minimize -m evolution=cma_es,sep_cma_es,openai_es problem.function=sphere,ellipsoid,rosenbrock
defaults:
  - _self_
  - evolution: cma_es

ladon:
  app: minimize
  threads: 1

seed: 0

problem:
  function: sphere # or ellipsoid, rosenbrock
  dimensions: 10
  target: 1e-8
  max_evaluations: 20000
