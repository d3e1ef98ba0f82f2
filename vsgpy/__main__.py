from vsgpy.cli import main

main(prog_name="vsgpy")
