"""From boxes to objects with ids: matching frame by frame, and in a file a second look seconds later."""

TRACKER_VERSION = 2  # raise it when ids would come out differently, and stored ones are not used
