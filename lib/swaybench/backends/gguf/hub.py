"""Files from the Hugging Face hub, with one plain message for each way in which that fails."""

import errno
import re
import sys
from pathlib import Path

import huggingface_hub  # which imports each name when it is first used

from swaybench.core.errors import InputError, SwaybenchError


class NoSuchFile(InputError):
    """The repository exists, and lacks the file."""


def say(message: str) -> None:
    """Tell the user what they are waiting for."""
    print(message, file=sys.stderr, flush=True)


def cached(repository: str, file: str, revision: str | None) -> Path | None:
    found = huggingface_hub.try_to_load_from_cache(repository, file, revision=revision)
    return Path(found) if isinstance(found, str) else None


def fetch(repository: str, file: str, revision: str | None) -> Path:
    """The file, from the hub's cache if it is there: a run that has its models needs no network."""
    from huggingface_hub import errors

    if found := cached(repository, file, revision):
        return found
    if file.endswith((".gguf", ".safetensors")):
        say(f"Downloading {file} from {repository}. This happens once.")
    try:
        return Path(huggingface_hub.hf_hub_download(repository, file, revision=revision))
    except errors.GatedRepoError:
        raise InputError(f"{repository} is gated: accept its terms on the hub, and set HF_TOKEN") from None
    except errors.RepositoryNotFoundError:
        raise InputError(
            f"the hub has no repository {repository}; check `source`, or set HF_TOKEN if it is private"
        ) from None
    except errors.RevisionNotFoundError:
        raise InputError(f"{repository} has no revision '{revision}'; check `revision`") from None
    except errors.HFValidationError as error:
        raise InputError(f"{repository}: {error}") from None
    except Exception as error:  # the client lets through errors of the disk, of HTTP and of its transports
        # By the status: a mirror may leave out the header that names what is missing.
        if _cause(error) == "HTTP 404":
            raise NoSuchFile(f"{repository} has no file '{file}'; check `file`") from None
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise SwaybenchError(
                f"the disk is full: cannot download {file} from {repository}. "
                "Free some space, or point HF_HOME at another disk, and run the same command again."
            ) from None
        raise SwaybenchError(
            f"cannot download {file} from {repository} ({_cause(error)}). Check the connection and run the "
            "same command again, or fetch a .gguf file yourself and give its path as `source`."
        ) from None


def _cause(error: BaseException) -> str:
    """The deepest cause, in one line. A download's address can be signed, so it is left out."""
    from huggingface_hub.errors import HfHubHTTPError

    if isinstance(error, HfHubHTTPError):
        return f"HTTP {error.response.status_code}"
    if error.__cause__:
        return _cause(error.__cause__)
    return re.sub(r"https?://\S+", "the hub", str(error).strip().partition("\n")[0]) or type(error).__name__
