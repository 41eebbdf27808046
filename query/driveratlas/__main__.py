from driveratlas.cli.main import main

main()
