ladon_add_layer(ranks
  SOURCES
    discovery.cpp external_rank.cpp group.cpp handshake.cpp link_group.cpp network.cpp rank_exit.cpp
    rank_processes.cpp supervisor.cpp
  USES process)
