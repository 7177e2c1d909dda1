from swaybench.cli import main

main()
