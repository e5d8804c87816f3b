"""Tools for writing stages. They know nothing of runs, stores, voxels or boards."""
