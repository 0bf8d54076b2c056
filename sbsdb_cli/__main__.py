from sbsdb_cli.cli import main

main()
