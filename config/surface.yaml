# The surface pipeline. A job takes it with `extends: surface`; docs/surface.md explains each table.
pipelines:
  surface:
    stages:
      settings:
        python: gridtally.surface.settings:settings
        about: the parameters of the run
        params: {threshold: null, labels: null, spacing: null, unit: null, connectivity: 6, stack: false}
        digest: false
      load:
        load: gridtally.surface.loading:load
        needs: [settings]
        folders: stack
        packed: true
        digest: false
        tables:
          grids: an input's box (inclusive) and the size of its voxels
          rods: up to 64 solid voxels along x; bit i of `bits` is the voxel at x + i
      survey:
        python: gridtally.surface.surveying:survey
        needs: [settings, grids, rods]
        scope: input
        packed: true
        digest: false
        tables:
          face_counts: an input's faces across one axis, counted as exposed, on the box's border, and shared
          gaps: a run of air along x between two solid voxels, with its chamber
          chambers: a set of connected gaps, with the faces at which their air meets air one row or plane before
          passages: an opening between two chambers, or from the outside (chamber 0)
      flooded:
        sql: ../sql/surface/flooded.sql
        about: a chamber that outside air reaches
        needs: [grids, passages]
        scope: input
        packed: true
        digest: false
      seal:
        python: gridtally.surface.sealing:seal
        needs: [grids, chambers, passages, flooded]
        scope: input
        packed: true
        digest: false
        tables:
          dry_chambers: a chamber that stayed dry, with its pocket
      pockets:
        python: gridtally.surface.pockets:pockets
        needs: [grids, gaps, chambers, dry_chambers]
        scope: input
        packed: true
        tables:
          pockets: a sealed pocket of air
          pocket_totals: an input with pockets, with their number, their cells and their faces across each axis
      results:
        python: gridtally.surface.results:results
        about: an input, with its surface, pockets and porosity
        needs: [grids, face_counts, pocket_totals]
        scope: input
        packed: true
      voxels:
        sql: ../sql/surface/voxels.sql
        about: a solid voxel
        needs: [rods]
        scope: input
        view: true
      faces:
        sql: ../sql/surface/faces.sql
        about: a distinct face, which is exposed if it occurs once
        needs: [voxels]
        scope: input
        view: true
      pocket_voxels:
        sql: ../sql/surface/pocket_voxels.sql
        about: a sealed cell of air
        needs: [gaps, dry_chambers]
        scope: input
        view: true
    show:
      results: [input, voxels, total_faces, exterior_faces, pockets, pocket_voxels]
