from gxdb.cli import main

main()
