from pydantic import Field

from sayso import Settings


class LocalSettings(Settings):
    """The section `tools.localops`."""

    archive_megabytes: float = Field(500, gt=0)
    """The most that an archive may hold, unpacked."""
    public_env: tuple[str, ...] = ()
    """Further variables whose values `env_get` may give, as names or patterns such as `APP_*`."""
