from scripts.main import main

main()
