# rattler-build build --recipe contrib/packaging/conda -c conda-forge
package:
  name: roster-hpc
  version: 1.1.0

source:
  path: ../../..

build:
  script:
    - autoreconf -f -i
    # hwloc's pkg-config file asks for libxml2's development files, which roster does not need.
    - export HWLOC_CFLAGS=-I$PREFIX/include HWLOC_LIBS=-lhwloc
    - ./configure --prefix="$PREFIX" --without-pmix --without-openmpi --without-prrte --without-spank --without-libslurm
    - make -j"$CPU_COUNT" install-strip
    - rm "$PREFIX"/lib/libroster.la
    - $PYTHON -m pip install --no-deps --no-build-isolation contrib/python

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - autoconf
    - automake
    - libtool
    - make
    - pkg-config
  host:
    - cli11
    - libhwloc * default*
    - nlohmann_json
    - pip
    - python
    - setuptools
    - yaml
    - zlib
  run:
    - python

tests:
  - script:
      - test "$(LSB_JOBID=1 LSB_HOSTS="b b a" roster hosts --format list)" = b:2,a:1
      - python -c "import roster; assert roster.Job().usable_cores() >= 1"

about:
  summary: What the batch scheduler gave this job, and starting its tasks
  license: BSD-3-Clause
  license_file: LICENSE
