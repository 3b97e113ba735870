<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- The cluster of scaling.py: 4,096 hosts, each with a 10 Gbit/s link to a switch that never blocks. -->
<platform version="4.1">
  <cluster id="cluster" prefix="host-" suffix="" radical="0-4095" speed="1Gf" bw="10Gbps" lat="25us"/>
</platform>
