ladon_add_layer(ranks
  SOURCES ending.cpp group.cpp meeting.cpp network.cpp outside_launcher.cpp rank_processes.cpp supervisor.cpp
  USES process)
