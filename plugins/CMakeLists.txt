# The plugins that come with ladon.
