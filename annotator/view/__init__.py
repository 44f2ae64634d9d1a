"""Drawing a scan: the camera, colours and picking, and the only use of pyvista and VTK."""
