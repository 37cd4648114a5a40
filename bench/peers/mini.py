"""Gives $TASK to mini-swe-agent, with its stock prompts and a local shell in $CHECKOUT."""

from os import environ

from minisweagent.agents.default import DefaultAgent
from minisweagent.config import get_config_from_spec
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models.litellm_model import LitellmModel

stock = get_config_from_spec("mini")
del stock["agent"]["mode"]  # Only the interactive agent has one.
stock["model"] |= {
    "model_name": "openai/scripted",
    "model_kwargs": {"api_base": environ["BASE_URL"], "api_key": "unused"},
    "cost_tracking": "ignore_errors",
}
agent = DefaultAgent(
    LitellmModel(**stock["model"]),
    LocalEnvironment(cwd=environ["CHECKOUT"], **stock["environment"]),
    **stock["agent"],
)
assert agent.run(environ["TASK"])["exit_status"] == "Submitted"
