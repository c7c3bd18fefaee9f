"""Run by PlatformIO before a build, which would otherwise keep an old model, source list or sdkconfig."""

from pathlib import Path

from SCons.Script import DefaultEnvironment

env = DefaultEnvironment()
root = Path(env.subst("$PROJECT_DIR"))


def remove_if_older(generated: Path, *patterns: str) -> None:
    newest = max(path.stat().st_mtime for pattern in patterns for path in root.glob(pattern))
    if generated.exists() and generated.stat().st_mtime < newest:
        generated.unlink()


remove_if_older(root / env.subst("sdkconfig.$PIOENV"), "sdkconfig.defaults", "firmware_esp32s3/*.defaults")
remove_if_older(
    Path(env.subst("$BUILD_DIR"), "CMakeCache.txt"),
    "host_twin/binding/siren.sdm",
    "shared_c/*",
    "shared_c/*/CMakeLists.txt",
    "pyproject.toml",
)
