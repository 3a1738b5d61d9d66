from vaultindex.cli.main import main

main()
