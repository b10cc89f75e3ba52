<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <zone id="site" routing="Full">
    <cluster id="compute" prefix="a" suffix="" radical="0-3" speed="1Gf" bw="125MBps" lat="50us"
             bb_bw="2.25GBps" bb_lat="500us">
      <prop id="wattage_per_state" value="95:120:190"/>
    </cluster>
    <cluster id="control" prefix="master_host" suffix="" radical="0-0" speed="100Mf" bw="125MBps" lat="50us">
      <prop id="role" value="master"/>
    </cluster>
    <link id="backbone" bandwidth="1.25GBps" latency="500us"/>
    <zoneRoute src="compute" dst="control" gw_src="acompute_router" gw_dst="master_hostcontrol_router">
      <link_ctn id="backbone"/>
    </zoneRoute>
  </zone>
</platform>
