from disputatio.cli.main import main

main()
