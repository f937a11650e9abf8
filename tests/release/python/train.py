import hydra
import ladon


@hydra.main(version_base=None, config_path=".", config_name="config")
def main(config):
    ladon.log_metrics(1, {"objective": config.rate})
    return config.rate


if __name__ == "__main__":
    main()
