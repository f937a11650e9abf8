import hydra
from hydra.core.config_store import ConfigStore

ConfigStore.instance().store(group="optim", name="stored", node={"lr": 0.125})


@hydra.main("conf", "config", version_base=None)
def main(config):
    assert config.x != config.broken
    return {"loss": config.x * config.optim.lr}


if __name__ == "__main__":
    main()
