from evalfarm_cli.main import main

main()
