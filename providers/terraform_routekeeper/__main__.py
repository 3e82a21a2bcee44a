from terraform_routekeeper.cli import main

main()
