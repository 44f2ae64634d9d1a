"""One module for each kind of point cloud file. Their errors give the cause; `read_scan` adds the file's name."""
