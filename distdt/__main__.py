from distdt.cli.main import main

main()
