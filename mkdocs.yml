# The manual as a site. `scripts/docs` builds it.
site_name: vsgpy
site_description: A Vulkan scene graph for Python
use_directory_urls: false  # so that the built pages also open from disk
watch: [vsgpy, examples, CHANGELOG.md, CONTRIBUTING.md]

nav:
  - Start:
      - Home: index.md
      - tutorial.md
      - gallery.md
      - guide-viewing.md
      - guide-robot-learning.md
      - guide-surveying.md
      - from-pyrender.md
      - troubleshooting.md
  - Manual:
      - Building scenes:
          - scene-graph.md
          - drawing.md
          - materials.md
          - lighting.md
          - point-clouds.md
          - parts.md
      - Viewing:
          - viewer.md
          - measuring.md
          - notebooks.md
          - qt.md
          - command-line.md
      - Rendering:
          - outputs.md
          - worlds.md
          - robots.md
          - video.md
          - batch.md
      - Files:
          - formats.md
          - gltf.md
          - text-clouds.md
          - urls.md
          - cad.md
          - ktx2.md
          - saving.md
      - Surveys and large data:
          - coordinates.md
          - las.md
          - osgb.md
          - 3d-tiles.md
          - ortho.md
          - large-scenes.md
          - paging.md
      - Going further:
          - extending.md
          - passes.md
          - schedule.md
          - memory.md
          - mock.md
  - API reference:
      - Overview: reference/index.md
      - reference/scene.md
      - reference/geometry.md
      - reference/appearance.md
      - reference/animation.md
      - reference/cameras.md
      - reference/rendering.md
      - reference/files.md
      - reference/viewer.md
      - reference/batch.md
      - reference/pipeline.md
      - reference/devices.md
      - reference/schedule.md
      - reference/errors.md
  - Project:
      - performance.md
      - architecture.md
      - repository/CONTRIBUTING.md
      - repository/CHANGELOG.md

# --strict turns each of these into an error.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

hooks:
  - scripts/site/repository_files.py

theme:
  name: material
  font: false  # the reader's own fonts, so that no page loads anything from the network
  icon:
    logo: material/cube-outline
  palette:
    - media: "(prefers-color-scheme: light)"
      primary: blue grey
    - media: "(prefers-color-scheme: dark)"
      primary: blue grey
      scheme: slate
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.tabs
    - toc.follow
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # the anchors of git hosts

plugins:
  - search:
      separator: '[\s\-.,:()/`"]+'  # so that "Renderer" finds "vsgpy.Renderer"
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [dataclasses, scripts/site/docstrings.py]  # ours needs the constructors of dataclasses
            docstring_style: null
            filters: ["!^_"]
            heading_level: 3
            line_length: 80
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_symbol_type_heading: true
            signature_crossrefs: true
