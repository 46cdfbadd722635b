from skilleval.cli.options import Flags, Json


def demo(flags: Flags, as_json: Json = False) -> None:
    """Run a real comparison on the embedded model, with no key.

    It compares an invoice skill on 60 cases at temperature 0, and ignores skilleval.toml.

    Example: skilleval demo
    """
    from skilleval.cli.running import open_lab, run_study
    from skilleval.core.settings import Settings
    from skilleval.studies.compare import compare
    from skilleval.studies.demo import DEFAULTS, demo_subject

    settings = Settings(**{**DEFAULTS, **flags.given})
    run_study(lambda: compare(open_lab(settings), demo_subject(settings.seed)), as_json)
