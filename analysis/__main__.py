from sim.analysis.cli import main

main()
