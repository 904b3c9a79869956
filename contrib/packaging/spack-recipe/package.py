"""NOT RUN. Put it in a Spack repository as `roster`, and run `spack dev-build roster@1.1.0` in a
clone."""
from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage


class Roster(AutotoolsPackage):  # type: ignore[misc]
    """What the batch scheduler gave this job, and starting its tasks."""

    has_code = False
    license("BSD-3-Clause")
    version("1.1.0")
    variant("pmix", default=False, description="Build libroster-pmix")

    for tool in ("c", "cxx", "autoconf", "automake", "libtool", "pkgconfig", "cli11@2.1:",
                 "nlohmann-json@3.11:"):
        depends_on(tool, type="build")
    depends_on("hwloc@2.1:")
    depends_on("libyaml@0.2.2:")
    depends_on("zlib-api")
    depends_on("pmix@4.1:", when="+pmix")
    conflicts("%gcc@:11", msg="roster needs g++ 12")

    def configure_args(self) -> list[str]:
        return ["--without-openmpi", "--without-prrte", "--without-spank",
                *self.with_or_without("pmix")]
